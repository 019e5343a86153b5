from tests.store.databases import engine, state, store

__all__ = ["engine", "state", "store"]
