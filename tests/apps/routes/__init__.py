"""Who may call each route. Every module here lists those of one app, and test_access.py tries them.

`PAGES` gives, by a route's name, the least role for each method and the things that its address
names. `API` gives the same by method and path. A module that needs further things makes them in
`things(rows)`, which is given the shared ones by name and returns its own.
"""

from apps.teams.models import Role

V, M, O = Role.VIEWER, Role.MEMBER, Role.OWNER  # noqa: E741
READ, WRITE, EDIT, BOTH = {"get": V}, {"post": M}, {"get": M, "post": M}, {"get": V, "post": M}
