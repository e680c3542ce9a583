"""Users, projects and their members."""

from fastapi import APIRouter

from app.access import ADMINS_ONLY, CurrentCaller, require_role
from app.service import CurrentService
from npubolt.models.accounts import Member, Membership, NewMember, NewProject, NewUser, Project, User, UserUpdate

router = APIRouter(tags=["people"])


@router.get("/users", dependencies=ADMINS_ONLY)
def list_users(service: CurrentService) -> list[User]:
    """Every user. For the server's admins."""
    return service.store.people.users()


@router.post("/users", status_code=201, dependencies=ADMINS_ONLY)
def add_user(user: NewUser, service: CurrentService) -> User:
    """A new user, who needs a token to sign in and a project to work in. For the server's admins."""
    return service.store.people.add_user(user)


@router.patch("/users/{user}", dependencies=ADMINS_ONLY)
def update_user(user: str, update: UserUpdate, service: CurrentService) -> User:
    """Disables or enables a user, or changes whether they are an admin. For the server's admins."""
    return service.store.people.update_user(user, update)


@router.get("/projects")
def list_projects(service: CurrentService, caller: CurrentCaller) -> list[Project]:
    """The caller's projects."""
    names = service.store.people.projects() if caller.everywhere else sorted(caller.roles)
    return [Project(name=name, role=role) for name in names if (role := caller.role_in(name))]


@router.post("/projects", status_code=201, dependencies=ADMINS_ONLY)
def add_project(project: NewProject, service: CurrentService) -> Project:
    """A new project, with no members. For the server's admins."""
    service.store.people.add_project(project.name)
    return Project(name=project.name, role="admin")


@router.delete("/projects/{project}", status_code=204, dependencies=ADMINS_ONLY)
def remove_project(project: str, service: CurrentService) -> None:
    """Removes a project that has no jobs. For the server's admins."""
    service.store.people.remove_project(project)


@router.get("/projects/{project}/members")
def list_members(project: str, service: CurrentService, caller: CurrentCaller) -> list[Member]:
    """Who is in a project, apart from the server's admins."""
    require_role(caller, "viewer", project)
    return service.store.people.members(project)


@router.post("/projects/{project}/members", status_code=201)
def add_member(project: str, member: NewMember, service: CurrentService, caller: CurrentCaller) -> Member:
    """Adds a user who is not yet in a project. For the project's admins."""
    require_role(caller, "admin", project)
    service.store.people.add_member(project, member.user, member.role)
    return Member(user=member.user, role=member.role)


@router.put("/projects/{project}/members/{user}")
def set_member(
    project: str, user: str, membership: Membership, service: CurrentService, caller: CurrentCaller
) -> Member:
    """Gives a user this role, whatever they had. For the project's admins, of whom the last cannot step down."""
    require_role(caller, "admin", project)
    service.store.people.set_member(project, user, membership.role, keep_an_admin=not caller.is_admin)
    return Member(user=user, role=membership.role)


@router.delete("/projects/{project}/members/{user}", status_code=204)
def remove_member(project: str, user: str, service: CurrentService, caller: CurrentCaller) -> None:
    """Takes a user out of a project, and ends their share links and unfinished jobs there. For the project's admins."""
    require_role(caller, "admin", project)
    service.store.people.remove_member(project, user, keep_an_admin=not caller.is_admin)
