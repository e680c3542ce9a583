"""What runs in the job sandbox: the host side that users' scripts see."""
