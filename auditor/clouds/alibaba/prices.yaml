# Only the NAT gateway's instance fee could be sourced. Every other kind that costs money is reported as unpriced.
source: Alibaba Cloud documentation, "Billing of Internet NAT gateways" (an undated copy, read on the date given)
date: "2026-12-25"
reference_region: us-east-1
regions:
  cn-hangzhou: {hourly: {nat-gateway: 0.034}}
  cn-shanghai: {hourly: {nat-gateway: 0.034}}
  cn-qingdao: {hourly: {nat-gateway: 0.034}}
  cn-beijing: {hourly: {nat-gateway: 0.034}}
  cn-zhangjiakou: {hourly: {nat-gateway: 0.034}}
  cn-huhehaote: {hourly: {nat-gateway: 0.034}}
  cn-wulanchabu: {hourly: {nat-gateway: 0.034}}
  cn-shenzhen: {hourly: {nat-gateway: 0.034}}
  cn-heyuan: {hourly: {nat-gateway: 0.034}}
  cn-guangzhou: {hourly: {nat-gateway: 0.034}}
  cn-chengdu: {hourly: {nat-gateway: 0.034}}
  cn-hongkong: {hourly: {nat-gateway: 0.043}}
  ap-northeast-1: {hourly: {nat-gateway: 0.043}}
  ap-northeast-2: {hourly: {nat-gateway: 0.043}}
  ap-southeast-1: {hourly: {nat-gateway: 0.043}}
  ap-southeast-2: {hourly: {nat-gateway: 0.043}}
  ap-southeast-3: {hourly: {nat-gateway: 0.043}}
  ap-southeast-5: {hourly: {nat-gateway: 0.043}}
  ap-southeast-6: {hourly: {nat-gateway: 0.043}}
  ap-southeast-7: {hourly: {nat-gateway: 0.043}}
  ap-south-1: {hourly: {nat-gateway: 0.043}}
  eu-central-1: {hourly: {nat-gateway: 0.043}}
  eu-west-1: {hourly: {nat-gateway: 0.043}}
  us-west-1: {hourly: {nat-gateway: 0.043}}
  us-east-1: {hourly: {nat-gateway: 0.043}}
  me-east-1: {hourly: {nat-gateway: 0.043}}
