"""The Django apps. Views, API routes, admin actions and commands all call their services."""
