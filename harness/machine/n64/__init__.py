"""The Nintendo 64's main processor, the VR4300, on the shadow engine."""
