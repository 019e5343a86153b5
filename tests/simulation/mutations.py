"""Ways to switch off one safeguard each. `make guards` shows what notices."""

from dataclasses import replace
from functools import partial
from unittest import mock

from auditor import scan, survey
from auditor.collect import collector, scope, steps
from auditor.liveness import table
from auditor.liveness.judge import _Judge
from auditor.policy import decide, dependents, guards
from auditor.store import journal, locks


def _without(registry, name):
    return mock.patch.dict(registry, {key: value for key, value in registry.items() if key != name}, clear=True)


def _wrapped(owner, name, change):
    """`change(original, *arguments)` takes the function's place."""
    original = getattr(owner, name)
    return lambda: mock.patch.object(owner, name, lambda *args, **keys: change(original, *args, **keys))


def _returning(owner, name, value):
    return _wrapped(owner, name, lambda *args, **keys: value)


def _without_keep_pack(apply_rules, rules, *rest):
    return apply_rules([one for one in rules if not one.rule.name.startswith("keep-marked")], *rest)


def _without_failures(ask_sources, *args):
    return [replace(answer, failure="") for answer in ask_sources(*args)]


def _without_grace(quiet, signs, settings, now):
    return quiet(signs, settings.model_copy(update={"grace": 0 * settings.grace}), now)


def _any_id(quiet, signs, settings, now):
    return quiet(signs, settings.model_copy(update={"match": ("*",)}), now)


def _any_credentials(connect, account, *rest):
    return connect(account.model_copy(update={"id": ""}), *rest)


def _first_look_again(look_again, self, earlier, accounts, selection, correct):
    """The first listing is believed to the end, less what has been deleted."""
    return look_again(self, earlier, accounts, selection, lambda fresh: correct(_only(earlier, fresh, accounts)))


def _only(earlier, fresh, accounts):
    listed = {one.key for one in fresh.resources}
    return replace(fresh, resources=tuple(one for one in earlier.resources if one.key in listed))


def _ungated(schedule, self):
    return replace(schedule(self), gated={})


def _without_intents(record, self, events):
    return record(self, [event for event in events if event.event != "intent"])


def _unpublished(init, self, survey, first, run, publish, *rest):
    return init(self, survey, first, run, lambda run: None, *rest)


_REGISTRIES = (guards.AGAINST_CHANGE, guards.AGAINST_DELETION, dependents.GUARDS)
MUTATIONS = {
    **{f"guard `{name}`": partial(_without, registry, name) for registry in _REGISTRIES for name in registry},
    "guard `account`": _returning(decide, "account_hold", None),
    "keep pack": _wrapped(decide, "apply_rules", _without_keep_pack),
    "a failed source means unknown": _wrapped(survey, "ask_sources", _without_failures),
    "unlisted machines mean unknown": _returning(_Judge, "_blind_spot", ""),
    "machines may live elsewhere": _returning(_Judge, "_elsewhere", ""),
    "a new member restarts the clock": _returning(_Judge, "_is_new", False),
    "grace period": _wrapped(table, "_quiet", _without_grace),
    "`clusters.match`": _wrapped(table, "_quiet", _any_id),
    "identity check": _wrapped(scan, "connect", _any_credentials),
    "write gate": lambda: mock.patch("auditor.clouds.calls.authorize_write", lambda operation: None),
    "account lock": _returning(locks._FileLocks, "acquire", True),
    "limits": _returning(scope, "limit_problems", []),
    "only the confirmed plan": _returning(scope.Scope, "excluded", ""),
    "listing again before deleting": _wrapped(survey.Survey, "look_again", _first_look_again),
    "asking the owning service": _wrapped(scan.Scanner, "reread", lambda _, self, inventory, resources: inventory),
    "machines first": _wrapped(steps._Scheduler, "schedule", _ungated),
    "newcomers reported first": _wrapped(collector.Collector, "__init__", _unpublished),
    "intent journalled first": _wrapped(journal.Journal, "record", _without_intents),
    "a read confirms each deletion": lambda: mock.patch(
        "auditor.collect.writer.Writer.look_for", lambda self, resources: [False] * len(resources)
    ),
}
