"""Finds where a cloud's model is, and any key for it. No region is assumed, since that decides where the items go."""

import os
import re
from dataclasses import dataclass, field

import httpx

from judgeaudit.advice import Option
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.endpoint import parse_url
from judgeaudit.judging.backends.openai import OPENAI, openai_headers

_REGION = re.compile(r"[a-z][a-z\d-]+")
_ARN = re.compile(r"arn:aws[\w-]*:bedrock:([^:]+):")


@dataclass(frozen=True, repr=False)
class Place:
    url: httpx.URL
    arguments: dict[str, str]
    """What LiteLLM must be told about this place."""
    signs_in: bool
    """Whether the cloud's own library finds the credentials. If not, the key or the user's token is sent."""
    key: str = ""
    key_header: str = ""
    sdk_headers: dict[str, str] = field(default_factory=dict)


def place_of(model: str, options: Options) -> Place:
    cloud, _, name = model.partition("/")
    finders = {"bedrock": _bedrock, "vertex_ai": _vertex, "azure": _azure, "openai": _openai}
    if cloud not in finders or not name.removeprefix("responses/"):
        raise InputError(
            f"{Option('judge')}: name the model as litellm:bedrock/MODEL, litellm:vertex_ai/MODEL, "
            "litellm:azure/DEPLOYMENT or litellm:openai/responses/MODEL. LiteLLM's other providers are not supported."
        )
    return finders[cloud](name, options)


def bedrock_region(model: str) -> str:
    arn = _ARN.search(model)
    found = arn[1] if arn else _variable("AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION") or _profile_region()
    return _region(found, "AWS_REGION", "us-east-1")


def _bedrock(model: str, options: Options) -> Place:
    region = bedrock_region(model)
    address = _variable("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEDROCK_RUNTIME_ENDPOINT", "AWS_ENDPOINT_URL")
    url = _url(options.base_url or address or f"https://bedrock-runtime.{region}.{_aws_domain(region)}")
    key = _variable("AWS_BEARER_TOKEN_BEDROCK")
    return Place(url, {"api_base": str(url), "aws_region_name": region}, not (key or _brings_token(options)), key)


def _aws_domain(region: str) -> str:
    from botocore.loaders import Loader

    partitions = Loader().load_data("partitions")["partitions"]
    domains = (each["outputs"]["dnsSuffix"] for each in partitions if re.match(each["regionRegex"], region))
    return str(next(domains, "amazonaws.com"))


def _profile_region() -> str:
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session

    try:
        return str(Session().get_config_variable("region") or "")
    except BotoCoreError as error:
        raise InputError(f"AWS's settings cannot be read. {error}") from None


def vertex_location() -> str:
    found = _variable("VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION")
    return _region(found, "GOOGLE_CLOUD_LOCATION", "global or europe-west4")


def _vertex(model: str, options: Options) -> Place:
    location = vertex_location()
    host = f"{location}-aiplatform" if "-" in location else f"aiplatform.{location}.rep"
    url = _url(options.base_url or f"https://{'aiplatform' if location == 'global' else host}.googleapis.com")
    # LiteLLM takes an address with a path for that of the model itself, so the path is put back later.
    arguments = {"api_base": str(url.copy_with(raw_path=b"/")).rstrip("/"), "vertex_location": location}
    if project := _variable("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"):
        arguments["vertex_project"] = project
    elif _brings_token(options):
        raise InputError("GOOGLE_CLOUD_PROJECT is not set. Set it to the project's ID, which a token does not tell.")
    return Place(url.copy_with(path=url.path.removesuffix("/v1")), arguments, not _brings_token(options))


def _azure(deployment: str, options: Options) -> Place:
    address = options.base_url or _variable("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE")
    if not address:
        raise InputError(f"Set AZURE_OPENAI_ENDPOINT, or {Option('base_url')}, to https://RESOURCE.openai.azure.com.")
    given = parse_url(address)
    version = given.params.get("api-version") or _variable("OPENAI_API_VERSION", "AZURE_API_VERSION") or "v1"
    root = re.sub(r"/openai(/(v1|deployments|responses)\b.*|/)?$", "", given.path)
    url = _url(str(given.copy_remove_param("api-version").copy_with(path=root)))
    token = _variable("AZURE_OPENAI_AD_TOKEN", "AZURE_AD_TOKEN")
    key, key_header = (token, "") if token else (_variable("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"), "api-key")
    signs_in = not (key or _brings_token(options) or "api-key" in options.access.headers)
    return Place(url, {"api_base": str(url), "api_version": version}, signs_in, key, key_header)


def _openai(model: str, options: Options) -> Place:
    url, headers = _url(OPENAI.address(options).rstrip("/").removesuffix("/responses")), openai_headers()
    return Place(url, {"api_base": str(url)}, False, OPENAI.key(options, headers), sdk_headers=headers)


def _brings_token(options: Options) -> bool:
    return options.access.has_token or "authorization" in options.access.headers


def _variable(*names: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _region(found: str, variable: str, example: str) -> str:
    if not _REGION.fullmatch(found):
        raise InputError(f"Set {variable} to the region that the items may be sent to, such as {example}.")
    return found


def _url(address: str) -> httpx.URL:
    url = parse_url(address)
    if url.userinfo or url.query:
        raise InputError(f"This judge's address can hold no login and no query. Give a key with {Option('headers')}.")
    return url.copy_with(path=url.path.rstrip("/"), query=None, fragment=None)
