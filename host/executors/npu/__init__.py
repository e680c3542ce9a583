"""The executor that launches kernels on a device, through CANN's runtime."""
