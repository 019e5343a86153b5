"""From a scan to the mailbox, through the pipeline and the command line."""

import json
from dataclasses import replace

from auditor import clouds
from auditor.clouds.errors import Denied
from tests.report.test_page import text_of
from tests.report.test_sending import post
from tests.support.memory_cloud import CLOUD, small_cluster

__all__ = ["post"]

PRICES = {"memory": {"monthly": {"volume": 0.1}}}


def test_a_collection_shows_in_the_next_report_and_in_the_mail(cloud, product, cli, post):
    inbox, leaks = post.serve("starttls"), small_cluster(cloud)
    product.configure(cloud.entry(), prices=PRICES, email=post.settings())
    product.audit()
    report = product.collect().out / "report.html"
    assert f"Collected {len(leaks)} $10.00 a month" in text_of(report, "changes")
    assert "saved $10.00 a month to date" in text_of(product.audit().out / "report.html", "trend")

    cloud.calls.clear()
    done = cli("digest", "-c", product.config, "--since", "7d", "--out", "mail", "--send", "--json")
    assert (done.status, len(inbox.messages), cloud.calls) == (0, 1, [])
    figures = json.loads(done.stdout)
    assert (figures["runs"], figures["collected"]["resources"], figures["collected"]["usd"]) == (3, len(leaks), 10)


def test_a_failed_send_is_exit_1_and_leaves_the_message(cloud, product, cli, post):
    post.serve("starttls", password="another")
    product.configure(cloud.entry(), email=post.settings())
    done = cli("digest", "--out", "mail", "--send")
    assert done.status == 1 and "mail/digest.eml" in done.stderr
    assert b"Subject: Cloud leaks" in (product.dir / "mail/digest.eml").read_bytes()


def test_bad_usage_is_exit_2(cloud, product, cli):
    product.configure(cloud.entry())
    for args, cause in [
        (("digest", "--since", "a week"), "--since"),
        (("digest", "--send"), "'email' section"),
        (("prices", "refresh", "--cloud", "memroy"), "did you mean 'memory'"),
    ]:
        done = cli(*args)
        assert done.status == 2 and cause in done.stderr


def test_refreshed_prices_reach_the_report(cloud, product, cli, monkeypatch):
    def offer(fetch):
        monkeypatch.setitem(clouds._registered, "memory", replace(CLOUD, fetch_prices=fetch))
        return cli("prices", "refresh")

    def deny(session, regions):
        raise Denied("access denied", "pricing:Read")

    small_cluster(cloud)
    product.configure(cloud.entry())
    assert "set rates under prices.memory" in offer(None).stdout
    assert "2 prices for 2 regions" in offer(lambda _, regions: {r: {"monthly": {"volume": 2}} for r in regions}).stdout
    denied = offer(deny)
    assert denied.status == 1 and "pricing:Read" in denied.stderr
    assert "$200 a month" in text_of(product.audit().out / "report.html", "costing")
