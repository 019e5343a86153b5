.PHONY: simulate guards bench bench-scale bench-teardown

HISTORIES ?= 10000

simulate: $(INSTALLED)
	$(BIN)/python -m tests.simulation $(if $(SEED),--seed $(SEED),--histories $(HISTORIES))

guards: $(INSTALLED)
	$(BIN)/python -m tests.simulation.guard_table

bench: bench-scale bench-teardown

bench-scale: $(INSTALLED)
	$(BIN)/python -m benchmarks.scale

bench-teardown: $(INSTALLED)
	$(BIN)/python -m benchmarks.teardown
