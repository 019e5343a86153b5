"""The flow of a run, and the Python API: scan, correlate, judge, decide, report, and only then collect."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from auditor.collect.collector import Collector
from auditor.collect.scope import limit_problems
from auditor.config.loading import Config, load_config
from auditor.cost import load_prices
from auditor.errors import InputError
from auditor.evaluate import Evaluation
from auditor.fleet import Shard, resolve_accounts
from auditor.model import Problem, Run
from auditor.policy.decide import Selection
from auditor.progress import Progress
from auditor.publish import Publisher, new_run_id, writing_in
from auditor.replay import reevaluate
from auditor.runtime import Deadline, Runtime
from auditor.saved.plan import read_plan
from auditor.scan import Scanner
from auditor.selection import select_clusters, select_saved
from auditor.store.database import open_store
from auditor.survey import Survey, source_problems

log = logging.getLogger(__name__)

ConfigSource = Config | Path | str
Confirm = Callable[[Run], bool]


def audit(
    config: ConfigSource,
    out: Path | str | None = None,
    *,
    from_inventory: Path | str | None = None,
    shard: str | None = None,
    runtime: Runtime | None = None,
    progress: Progress | None = None,
) -> Run:
    """Scan and report. Never writes to a cloud; with `from_inventory` it calls none, and leaves the history alone."""
    if from_inventory is not None:
        return _replay(_loaded(config), out, Path(from_inventory), runtime or Runtime())
    with begin(config, out, shard, runtime, progress) as job:
        evaluation = job.survey.look(Selection())
        run = job.finished(job.run("audit", evaluation))
        over = limit_problems(run.plan.deletions, job.survey.config.settings.limits)
        run = replace(run, notes=(*run.notes, *(f"collect would refuse: {one.text}; {one.remedy}" for one in over)))
        return Publisher(job.survey.store, job.survey.prices, run, evaluation).record(run)


def collect(
    config: ConfigSource,
    out: Path | str | None = None,
    *,
    clusters: Sequence[str] = (),
    oldest: int | None = None,
    confirm: Confirm | None = None,
    shard: str | None = None,
    runtime: Runtime | None = None,
    progress: Progress | None = None,
) -> Run:
    """Audit, report, then delete. `confirm` sees the run once its report is on disk, and may refuse."""
    if oldest is not None and oldest < 1:
        raise InputError("--oldest takes a count of 1 or more")
    with begin(config, out, shard, runtime, progress) as job:
        evaluation = job.survey.look(Selection())
        if clusters or oldest:
            globs = [clusters] if isinstance(clusters, str) else clusters
            evaluation = job.survey.narrow(evaluation, select_clusters(evaluation.plan, globs, oldest))
        return job.collect("collect", evaluation, confirm)


def apply(
    plan: Path | str,
    config: ConfigSource,
    out: Path | str | None = None,
    *,
    confirm: Confirm | None = None,
    runtime: Runtime | None = None,
    progress: Progress | None = None,
) -> Run:
    """Delete what a saved plan lists, as far as it still qualifies."""
    saved = read_plan(Path(plan))
    with begin(config, out, None, runtime, progress) as job:
        scopes = {name: one.view.scope for name, one in job.survey.scanner.connections.items()}
        for name in sorted(name for name, scope in saved.accounts.items() if scope not in scopes.values()):
            text = f"the plan's account {name} ({saved.accounts[name]}) is not in the config"
            job.problems.append(Problem("account", text, "apply it with the config that made it", name))
        return job.collect("apply", job.survey.look(select_saved(saved, scopes)), confirm)


@dataclass
class Job:
    """What one run has opened."""

    id: str
    out: Path
    survey: Survey
    deadline: Deadline
    progress: Progress
    problems: list[Problem]

    def run(self, command: str, evaluation: Evaluation) -> Run:
        store = self.survey.store
        notes = [f"{store.name} is a new, empty store: grace periods start now"] * store.is_new
        problems = (*self.problems, *source_problems(evaluation.answers))
        inventory, plan = evaluation.graph.inventory, evaluation.plan
        return Run(self.id, command, self.survey.now, self.out, inventory, plan, problems=problems, notes=tuple(notes))

    def finished(self, run: Run) -> Run:
        return replace(run, finished=self.survey.runtime.now(), stopped=self.survey.runtime.stopping)

    def collect(self, command: str, evaluation: Evaluation, confirm: Confirm | None) -> Run:
        run = self.run(command, evaluation)
        publisher = Publisher(self.survey.store, self.survey.prices, run, evaluation)
        publisher.record(run)
        log.info("The report is in %s; %d resource(s) to delete", run.out, len(run.plan.deletions))
        if confirm and (run.plan.deletions or run.plan.unmarks):
            asked = self.survey.runtime.monotonic()
            if not confirm(run):
                return publisher.record(self.finished(replace(run, notes=(*run.notes, "deleting was not confirmed"))))
            self.deadline.extend(self.survey.runtime.monotonic() - asked)
            self.survey.doubt_everything()
        collector = Collector(self.survey, evaluation, run, publisher.write, self.deadline, self.progress)
        return publisher.record(self.finished(collector.collect()))


@contextmanager
def begin(
    source: ConfigSource,
    out: Path | str | None,
    shard: str | None,
    runtime: Runtime | None,
    progress: Progress | None,
    reporting: bool = True,
) -> Iterator[Job]:
    """All that can be wrong with the input or the disk shows here, before the first cloud call."""
    config, runtime, progress = _loaded(source), runtime or Runtime(), progress or Progress()
    settings, share = config.settings, Shard.parse(shard) if shard else None
    now, deadline = runtime.now(), Deadline(runtime, settings.limits.deadline.total_seconds())
    prices, run_id = load_prices(settings.prices, config.folder), new_run_id(now)
    folder = Path(out) if out else settings.reports / run_id
    with open_store(config.state) as store:
        if reporting:
            with writing_in(folder):
                log.info("Run %s", run_id)
        accounts, problems = resolve_accounts(settings.accounts, share, runtime, deadline)
        survey = Survey(config, store, Scanner(accounts, runtime, deadline, progress), prices, runtime, now)
        yield Job(run_id, folder, survey, deadline, progress, problems)


def _replay(config: Config, out: Path | str | None, inventory: Path, runtime: Runtime) -> Run:
    settings, now = config.settings, runtime.now()
    prices, run_id = load_prices(settings.prices, config.folder), new_run_id(now)
    with open_store(config.state) as store:
        evaluation = reevaluate(inventory, config, store, prices, runtime)
        folder, problems = Path(out) if out else settings.reports / run_id, tuple(source_problems(evaluation.answers))
        run = Run(run_id, "replay", now, folder, evaluation.graph.inventory, evaluation.plan, now, problems=problems)
        Publisher(store, prices, run, evaluation).write(run)
    return run


def _loaded(source: ConfigSource) -> Config:
    return source if isinstance(source, Config) else load_config(source)
