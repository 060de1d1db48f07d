"""`bouncer doctor`: checks of the deployment, not of the source."""
