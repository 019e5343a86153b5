# Cloud Custodian's side of the comparison: list 15 kinds, with no filters and no actions.
# It is tuned to read only each bucket's tags, which saves it eight calls a bucket.
policies:
  - {name: instances, resource: aws.ec2}
  - {name: volumes, resource: aws.ebs}
  - {name: snapshots, resource: aws.ebs-snapshot}
  - {name: vpcs, resource: aws.vpc}
  - {name: subnets, resource: aws.subnet}
  - {name: nat-gateways, resource: aws.nat-gateway}
  - {name: security-groups, resource: aws.security-group}
  - {name: interfaces, resource: aws.eni}
  - {name: classic-balancers, resource: aws.elb}
  - {name: balancers, resource: aws.app-elb}
  - {name: target-groups, resource: aws.app-elb-target-group}
  - {name: roles, resource: aws.iam-role}
  - {name: users, resource: aws.iam-user}
  - {name: buckets, resource: aws.s3, query: [{augment-keys: [Tags]}]}
  - {name: zones, resource: aws.hostedzone}
