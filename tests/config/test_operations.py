import pytest

HEAD = "accounts:\n  - {name: ci, cloud: memory}\n"


@pytest.mark.parametrize(
    ("section", "line", "cause"),
    [
        ("schedule", 'collect: "0 2 * *"', "five fields"),
        ("schedule", 'collect: "0 0 2 * * *"', "five fields"),
        ("schedule", "collect: 5", "five fields"),
        ("schedule", 'collect: "60 2 * * *"', "the minute '60' should be 0 to 59"),
        ("schedule", 'digest: "0 2 * * 8"', "the weekday '8' should be 0 to 7"),
        ("schedule", 'digest: "0 2 * * fri-mon"', "runs backwards"),
        ("schedule", 'audit: "*/0 2 * * *"', "the minute '*/0' is not"),
        ("schedule", 'audit: "0 2 1,,2 * *"', "the day '' is not"),
        ("schedule", 'audit: "0 2 30 feb *"', "would never run"),
        ("schedule", "timezone: Europe/Prag", "did you mean 'Europe/Prague'"),
        ("schedule", "timezone: Europe", "unknown time zone"),
        ("schedule", 'timezone: "/etc/localtime"', "unknown time zone"),
        ("schedule", "digest_since: 5m", "between 1h and 366d"),
        ("schedule", 'colect: "0 2 * * *"', "did you mean 'collect'"),
        ("retention", "history: 7d", "at least 15d"),
        ("retention", "reports: 0s", "at least 1d"),
        ("retention", "reports: 30", "not a duration"),
        ("metrics", "port: 70000", "65535"),
    ],
)
def test_a_fault_is_named_with_its_line_before_any_call(product, cloud, cli, section, line, cause):
    product.config.write_text(f"{HEAD}{section}:\n  {line}\n")
    result = cli("schedule")
    assert result.status == 2 and f"config.yaml:4: {section}." in result.stderr and cause in result.stderr
    assert not cloud.calls


@pytest.mark.parametrize("form", ["{{url: '{}'}}", "{{url_env: '{}'}}", "{{url_file: '{}'}}", "'{}'"])
def test_a_webhooks_url_in_the_config_is_refused_and_not_repeated(product, cloud, cli, form):
    product.config.write_text(f"{HEAD}webhook: {form.format('http://127.0.0.1/hush')}\n")
    result = cli("check", "--offline")
    assert result.status == 2 and "the URL is a secret" in result.stderr and "hush" not in result.stderr


def test_an_empty_schedule_is_refused(product, cloud, cli):
    product.config.write_text(HEAD)
    result = cli("schedule")
    assert result.status == 2 and "nothing is scheduled" in result.stderr
