c_tests += tests/solver/forecast tests/solver/passes
tests_solver_forecast_SOURCES = tests/solver/forecast.c
tests_solver_forecast_LDADD = $(TEST_LIBS)
tests_solver_passes_SOURCES = tests/solver/passes.c
tests_solver_passes_LDADD = $(LEARN_TEST_LIBS)

shell_tests += tests/solver/objectives.sh
