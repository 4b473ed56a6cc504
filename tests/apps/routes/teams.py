from tests.apps.routes import READ, O, V

PAGES = {
    "team": (READ,),
    "team-rename": ({"post": O},),
    "team-retention": ({"post": O},),
    "invite": ({"post": O},),
    "invitation-withdraw": ({"post": O}, "invitation"),
    "member": ({"post": O}, "member"),
    "team-leave": ({"post": V},),
    "token-create": ({"post": V},),
    "token-revoke": ({"post": V}, "token"),
}
