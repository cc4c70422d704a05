"""The tables of `diagnostics`, drawn with matplotlib. Each function fills and sizes an empty figure.

`plots` starts from a view, and the other modules from tables. Call them all inside `style.styled()`.
"""
