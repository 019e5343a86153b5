DEPLOY_BED := .beds/deploy
DEPLOY_PROGRAMS := kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4 actionlint=1.7 shellcheck

.PHONY: test-deploy

test-deploy: $(INSTALLED) $(DEPLOY_BED)/.installed
	command -v systemd-analyze >/dev/null || { apt-get update -qq && apt-get install -qq -y --no-install-recommends systemd; }
	$(BIN)/pytest -m 'kubernetes or linters' tests/cron

$(DEPLOY_BED)/.installed:
	@command -v micromamba >/dev/null || { echo "make test-deploy needs micromamba on the PATH" >&2; exit 1; }
	rm -rf $(DEPLOY_BED)
	micromamba create -q -y -p $(abspath $(DEPLOY_BED)) --override-channels -c conda-forge $(DEPLOY_PROGRAMS)
	touch $@
