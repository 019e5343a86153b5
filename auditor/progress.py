"""How a run tells its caller how far it is. Everything else that it has to say goes to `logging`."""


class Progress:
    def update(self, stage: str, done: int, total: int) -> None:
        """Called from the thread that started the run."""
