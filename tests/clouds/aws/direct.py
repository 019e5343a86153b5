"""Calls the AWS package as the scan and the collector do, one kind at a time."""

from auditor.clouds.aws import CLOUD
from auditor.clouds.aws.account import AwsAccount
from auditor.clouds.calls import Caller
from auditor.clouds.gate import writes_permitted
from auditor.clouds.listing import Listing
from auditor.model import GLOBAL, AccountView
from auditor.runtime import Deadline
from tests.support.product import HurriedRuntime


def new_caller():
    runtime = HurriedRuntime(speed=1000)
    return Caller(runtime, Deadline(runtime, 10**6))


def connect(aws, **keys):
    return CLOUD.connect(AwsAccount(**aws.entry(**keys)), new_caller())


def answer(aws, **replies):
    """By action, for what the emulator cannot build. A reply is written and read by the SDK's model of it."""
    aws.intercept = lambda call, _: replies.get(call.action)


class Direct:
    def __init__(self, aws, **keys):
        self.session, self.region = connect(aws, **keys), aws.account.region
        self.view = AccountView("ci", "aws", aws.account.id, (self.region,))

    def listing(self, region, kind=""):
        return Listing(self.view, region, kind, self.session.caller.runtime)

    def list(self, name):
        """By id. What the listing missed is left in `missed`."""
        kind = CLOUD.kind[name]
        listing = self.listing(self.region if kind.regional else GLOBAL, name)
        self.missed = listing.missed
        return {resource.id: resource for resource in kind.list(self.session, listing)}

    def reread(self, resource):
        return CLOUD.kind[resource.kind].reread(self.session, resource)

    def remaining(self, *resources):
        return set(CLOUD.kind[resources[0].kind].remaining(self.session, resources))

    def write(self, step, resource, *arguments):
        with writes_permitted(lambda operation: None):
            getattr(CLOUD.kind[resource.kind], step)(self.session, resource, *arguments)

    def delete(self, resource):
        self.write("delete", resource)
