"""The service that holds every model. Other packages use `decoder.client` alone."""

import os

# These libraries read their switches on import, and report home without them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
# Its reports on each checkpoint look like faults to someone who is starting for the first time.
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
