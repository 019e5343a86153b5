"""Commands, progress and the scheduler: the only code that prints. Heavy imports wait for their command."""
