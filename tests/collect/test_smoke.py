from tests.support.memory_cloud import *
def test_it(cloud, product):
    dead = small_cluster(cloud, DEAD, machines=2)
    live = small_cluster(cloud, LIVE, machines=2)
    product.configure(cloud.entry(), dead=[DEAD])
    product.audit()
    print((product.out/"plan.json").read_text())
    r = product.audit(from_inventory=product.out)
    assert len(r.plan.deletions) == len(dead)
    run = product.apply(product.out)
    print(run.problems, run.outcomes, cloud.deleted())
    assert set(cloud.things) == live
    assert run.complete and len(run.deleted) == len(dead) and not cloud.refusals
