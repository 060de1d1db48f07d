"""The terminal under the app: its driver, the splash frame, alerts, $EDITOR and the crash report.

Nothing here knows about screens or widgets.
"""
