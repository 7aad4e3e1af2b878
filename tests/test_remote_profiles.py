"""The profiles in ~/.aws, in a home folder and with servers that are the tests' own."""

import json
import re
import subprocess
import sys
import traceback
from datetime import UTC, datetime, timedelta

import pytest
import servers
from helpers import jsonl, tweet

import postcrunch
from postcrunch.errors import InputError
from postcrunch.native import cache
from postcrunch.sources.remote import clients, profiles

URL, SECRET = "s3://bucket/posts/a.jsonl", "s3cr3t"
EXPIRED = "credential_process = no-such-program"


def keys(name):
    return f"aws_access_key_id = {name}\naws_secret_access_key = {SECRET}\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("served") / "bucket" / "posts").mkdir(parents=True)
    jsonl(folder / "a.jsonl", map(tweet, range(1, 6)))
    with servers.serving(servers.Web(folder.parents[1])) as found:
        yield found


@pytest.fixture
def home(monkeypatch, tmp_path):
    """Writes the files of ~/.aws, which then hold the only keys."""

    monkeypatch.setenv("POSTCRUNCH_CACHE", str(cache._folder()))  # or kernels are compiled again

    def write(**files):
        for name in "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "CONFIG_FILE", "SHARED_CREDENTIALS_FILE":
            monkeypatch.delenv(f"AWS_{name}", raising=False)
        for name in "HOME", "USERPROFILE":
            monkeypatch.setenv(name, str(tmp_path))
        (tmp_path / ".aws").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / ".aws" / name).write_text(text)

    return write


@pytest.fixture
def web(server, monkeypatch):
    """Its bucket is for the key `good`."""
    server.reset()
    servers.confine(monkeypatch, server)
    server.before = lambda x: None if signer(x.headers).startswith("good") else refusal(x)
    return server


def signer(headers):
    found = re.search(r"Credential=(\w+)/\d+/([\w-]+)", headers["Authorization"] or "")
    return f"{found[1]} {found[2]}" if found else ""


def refusal(request):
    code = b"InvalidAccessKeyId" if signer(request.headers) else b"AccessDenied"
    return 403, {}, b"<Code>%b</Code>" % code


def signers(web):
    assert all(path.startswith("/bucket") for path, _ in web.requests)  # no role was asked for
    return list(dict.fromkeys(signer(headers) for _, headers in web.requests))


def posts(url=URL):
    return len(postcrunch.open(url).posts())


def failure():
    with pytest.raises(InputError) as caught:
        posts()
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize("url", [URL, "s3://bucket/posts", "s3://bucket/*/*.jsonl"])
@pytest.mark.parametrize("file", ["credentials", "config"])
def test_the_default_profile(web, home, file, url):
    home(**{file: "[default]\n" + keys("good")})
    assert posts(url) == 5
    assert signers(web) == ["", "good us-east-1"]


def test_a_named_profile_and_its_region(web, home, monkeypatch):
    config = "[default]\nregion = us-west-1\n[profile lab]\nregion = eu-west-2"
    home(credentials=f"[default]\n{keys('bad')}[lab]\n{keys('good')}", config=config)
    assert "access is denied (HTTP 403, InvalidAccessKeyId). Name a profile" in failure()
    web.requests.clear()
    monkeypatch.setenv("AWS_PROFILE", "lab")
    assert posts() == 5
    assert signers(web) == ["", "good eu-west-2"]


@pytest.mark.parametrize("is_named", [False, True])
def test_the_environment_comes_first(web, home, monkeypatch, is_named):
    home(config=f"[default]\n{keys('bad')}region = eu-west-2\nendpoint_url = {web.url}/other")
    given = {"ACCESS_KEY_ID": "good", "SECRET_ACCESS_KEY": SECRET, "REGION": "ap-south-1"}
    for name, value in (given | ({"PROFILE": "default"} if is_named else {})).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert posts() == 5
    assert signers(web) == ["good ap-south-1"]


@pytest.mark.parametrize("profile", [keys("bad"), EXPIRED])
def test_a_public_bucket_is_read_whatever_the_profile_holds(web, home, profile):
    home(config=f"[default]\n{profile}")
    # Some deny that a prefix is an object, rather than say so.
    web.before = lambda x: refusal(x) if x.path == "/bucket/posts" or signer(x.headers) else None
    assert posts() == 5
    assert signers(web) == [""]
    assert posts("s3://bucket/posts") == 5


def test_a_bucket_in_another_region_than_the_profile(web, home):
    home(config=f"[default]\n{keys('good')}region = us-west-1")
    guard, moved = web.before, (301, {"x-amz-bucket-region": "eu-west-2"})
    web.before = lambda x: moved if len(web.requests) <= 2 else guard(x)
    assert posts() == 5
    assert signers(web) == ["", "good eu-west-2"]


@pytest.mark.parametrize(
    "where", ["endpoint_url = {}", "services = own\n[services own]\ns3 =\n  endpoint_url = {}"]
)
def test_a_profile_s_own_server(web, home, monkeypatch, where):
    def confined(*bucket, store=clients.S3Store, **settings):
        assert settings["endpoint"] == web.url  # before any request could go elsewhere
        return store(*bucket, **settings)

    monkeypatch.setattr(clients, "S3Store", confined)
    monkeypatch.setattr(clients, "_AMAZON", web.url)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    home(config=f"[default]\n{keys('good')}{where.format(web.url)}")
    assert posts() == 5
    assert signers(web) == ["good us-east-1"]
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")
    assert "AccessDenied" in failure()


def test_a_server_that_does_not_say_denied(web, home, monkeypatch):
    home(credentials="[default]\n" + keys("good"))
    web.before = lambda x: None if signer(x.headers) else (400, {})
    assert posts() == 5
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "false")
    web.before = lambda x: None if signer(x.headers) else (404, {})
    assert posts() == 5


@pytest.mark.parametrize(
    ("config", "name", "said"),
    [
        ("[default]\n", "lab", "(lab) could not be found"),
        (f"aws_secret_access_key = {SECRET}", "default", "Unable to parse"),
        ("[default]\naws_access_key_id = good", "default", "missing: aws_secret_access_key"),
        (f"[default]\n{EXPIRED}", "default", ""),
    ],
)
def test_a_profile_that_cannot_be_used(web, home, monkeypatch, config, name, said):
    home(config=config)
    monkeypatch.setenv("AWS_PROFILE", name)
    message = failure()
    assert message.startswith(f'the AWS profile "{name}" cannot be used: ') and said in message


def test_boto3_never_asks_the_machine_for_a_role(web, home):
    home(config="[default]\nregion = eu-west-2")
    chain = (profile := profiles.Profile())._session.get_component("credential_provider")
    assert profile.credentials() is None
    assert "iam-role" not in [x.METHOD for x in chain.providers]
    assert "AccessDenied" in failure()
    assert signers(web) == [""]


def test_keys_that_expire_are_renewed(web, home, tmp_path):
    ending = (datetime.now(UTC) + timedelta(minutes=2)).isoformat()
    given = {"Version": 1, "AccessKeyId": "good", "SecretAccessKey": SECRET, "Expiration": ending}
    (path := tmp_path / "keys.json").write_text(json.dumps(given | {"SessionToken": "first"}))
    program = f'"{sys.executable}" -S -c "import sys; print(open(sys.argv[1]).read())" "{path}"'
    home(config=f"[default]\ncredential_process = {program}")
    assert posts() == 5
    assert web.requests[-1][1]["X-Amz-Security-Token"] == "first"
    provider = profiles.current_profile().credentials()
    path.write_text(json.dumps(given | {"SessionToken": "second"}))
    assert provider()["token"] == "second"


@pytest.mark.slow
def test_a_role_on_a_real_s3_server(web, home, monkeypatch):
    with servers.moto(monkeypatch, web) as s3:
        s3.create_bucket(Bucket="private")
        s3.put_object(Bucket="private", Key="a", Body=(web.folder / URL[5:]).read_bytes())
        role = "role_arn = arn:aws:iam::123456789012:role/reader\nsource_profile = me"
        home(credentials="[me]\n" + keys("me"), config=f"[profile lab]\n{role}")
        with pytest.raises(InputError, match="access is denied"):
            posts("s3://private/a")
        monkeypatch.setenv("AWS_PROFILE", "lab")
        assert posts("s3://private/a") == 5


@pytest.mark.slow
def test_boto3_is_imported_only_for_a_profile(web, home, tmp_path):
    def imports(url):
        script = "import sys, postcrunch as p; p.open(sys.argv[1]).posts(); print(*sys.modules)"
        return b"botocore" in subprocess.check_output([sys.executable, "-c", script, url])

    web.before = lambda _: None
    home()
    assert not imports(URL)
    home(credentials="[default]\n" + keys("good"))
    assert imports(URL) and not imports(f"{web.url}/{URL[5:]}")
