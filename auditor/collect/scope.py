"""What one collection may touch: the confirmed plan, its clusters' newcomers, and no more than the limits allow."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from auditor.collect.steps import Step, step_id
from auditor.config.settings import Limits
from auditor.model import Attribution, Decision, Plan, Problem, Resource, Run

_NARROW = "narrow the run with --cluster or --oldest, or raise the limit"


def limit_problems(deletions: Iterable[Decision], limits: Limits) -> list[Problem]:
    by_account: dict[str, list[Decision]] = defaultdict(list)
    for entry in deletions:
        by_account[entry.resource.account].append(entry)
    problems = []
    for account, entries in by_account.items():
        clusters = {claim.infra_id for entry in entries for claim in entry.attribution.claims}
        for name, count in (("clusters", len(clusters)), ("resources", len(entries))):
            if count > (limit := getattr(limits, f"max_{name}")):
                text = f"{account} has {count} {name} to delete, over limits.max_{name} ({limit})"
                problems.append(Problem("limit", text, _NARROW, account))
    return problems


class Scope:
    def __init__(self, run: Run, limits: Limits, takes_newcomers: bool) -> None:
        self._limits, self._takes_newcomers = limits, takes_newcomers
        self.admitted = {step_id(entry.resource): entry for entry in run.plan.deletions}
        self.unmarks = {unmark.key: unmark for unmark in run.plan.unmarks}
        self.clusters = {claim.infra_id for entry in run.plan.deletions for claim in entry.attribution.claims}
        self._spared = {step_id(resource) for resource in run.inventory.resources} - self.admitted.keys()
        self.problems: list[Problem] = []
        self._closed_accounts: dict[str, str] = {}
        self._closed_clusters: dict[str, str] = {}
        self._over_limit: dict[str, str] = {}
        for problem in limit_problems(run.plan.deletions, limits):
            self.close(problem)

    def close(self, problem: Problem) -> None:
        """Nothing is deleted in the problem's account, nor anywhere else of the clusters that it has."""
        self.problems.append(problem)
        self._closed_accounts.setdefault(problem.account, problem.text)
        for entry in self.admitted.values():
            if entry.resource.account == problem.account:
                self._closed_clusters.update(dict.fromkeys(entry.attribution.clusters, problem.text))

    def open_accounts(self) -> list[str]:
        """Those in which something is to be written."""
        deleting = {one.resource.account for one in self.admitted.values() if not self.why_barred(one)}
        unmarking = {one.resource.account for one in self.unmarks.values() if one.infra_id not in self._closed_clusters}
        return sorted((deleting | unmarking) - self._closed_accounts.keys())

    def excluded(self, resource: Resource, attribution: Attribution) -> str:
        one = step_id(resource)
        if one in self.admitted:
            return ""
        if one in self._spared:
            return "it was not to be deleted in the plan that this run began with"
        if self._takes_newcomers and attribution.claims and self.clusters.issuperset(attribution.clusters):
            return ""
        return "it appeared after the plan was made"

    def admit(self, plan: Plan) -> None:
        """Take in a fresh plan's newcomers, unless they bring their account over a limit."""
        newcomers = {step_id(one.resource): one for one in plan.deletions if step_id(one.resource) not in self.admitted}
        self.admitted.update(newcomers)
        for problem in limit_problems(self.admitted.values(), self._limits) if newcomers else ():
            over = [one for one, entry in newcomers.items() if entry.resource.account == problem.account]
            self._over_limit.update(dict.fromkeys(over, problem.text))
            self.problems += [problem] * bool(over)

    def why_barred(self, entry: Decision) -> str:
        reasons = (
            self._closed_accounts.get(entry.resource.account),
            self._over_limit.get(step_id(entry.resource)),
            *(self._closed_clusters.get(infra_id) for infra_id in entry.attribution.clusters),
        )
        return next(filter(None, reasons), "")

    def bar(self, step: Step, locked: Collection[str]) -> str:
        if reason := next(filter(None, map(self.why_barred, step.entries)), ""):
            return reason
        if step.unmark and step.unmark.key not in self.unmarks:
            return "it was not in the plan that this run began with"
        return "" if step.resource.account in locked else f"this run does not hold the lock of {step.resource.account}"
