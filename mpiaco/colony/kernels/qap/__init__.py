"""The kernels of the QAP's colony."""
