"""Decides which project a job goes to, and whether its sender may put it there."""

from pydantic import ValidationError

from app.access import require_role
from app.problems import Invalid
from npubolt.models.accounts import NAME_RULE, NewProject
from npubolt.models.request import JobSettings
from store.access.people import People
from store.access.tokens import Caller


def check_project(settings: JobSettings, caller: Caller, people: People) -> str:
    """A server admin who names a new project makes it."""
    project = settings.project if "project" in settings.model_fields_set else caller.default_project
    if "\0" in project or not people.has_project(project) or not caller.role_in(project):
        if caller.is_admin:
            return _new_name(project)
        own = [name for name in sorted(caller.roles) if caller.may("member", name)]
        advice = f"Set `project` (--project) to one of: {', '.join(own)}." if own else "Ask an admin to add you to one."
        raise Invalid("project", f"There is no project {project[:100]!r}, or you are not a member of it. {advice}")
    require_role(caller, "member", project)
    return project


def _new_name(project: str) -> str:
    try:
        return NewProject(name=project).name
    except ValidationError:
        raise Invalid("project", f"{project[:100]!r} cannot be a project's name. {NAME_RULE}.") from None
