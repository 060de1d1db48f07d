"""The terminal under the app: its driver and relay, the splash, alerts, $EDITOR and crash reports.

Nothing here knows about screens or widgets.
"""
