.PHONY: chromium test-browser bench bench-report sample

chromium:
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null || { \
		[ "$$(id -u)" = 0 ] || { echo "Install Chromium, or run this as root to get it from apt." >&2; exit 1; }; \
		apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium fonts-liberation fonts-dejavu-core; }

test-browser: $(INSTALLED) chromium
	$(BIN)/python -m pytest -m browser tests/report

bench: bench-report

bench-report: $(INSTALLED) chromium
	$(BIN)/python -m benchmarks.report

sample: $(INSTALLED) chromium
	$(BIN)/python -m tests.report.sample
