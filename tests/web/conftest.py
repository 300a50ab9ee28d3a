from tests.web.site import site  # noqa: F401
