"""Seeded histories of a faulty cloud that knows the truth, run through the real pipeline on a virtual clock."""
