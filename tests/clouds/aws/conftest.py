import pytest


@pytest.fixture
def aws(request, monkeypatch):
    """An empty account, which the SDK's environment points at. Parametrize indirectly for other regions."""
    from tests.clouds.aws.bed import AwsBed

    with AwsBed(*([request.param] if hasattr(request, "param") else [])) as bed:
        for name, value in bed.environment().items():
            monkeypatch.setenv(name, value)
        yield bed
