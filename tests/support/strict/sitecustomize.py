"""Makes bouncer's use of anything deprecated an error, in the processes that tests start."""

import warnings

for category in (DeprecationWarning, PendingDeprecationWarning):
    warnings.filterwarnings("error", category=category, module=r"bouncer\.")
