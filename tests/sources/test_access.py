import datetime
import socket
import ssl
from ipaddress import ip_address

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from faqmatch.errors import InvalidInputError
from faqmatch.limits import Limits
from faqmatch.sources import Access, SourceUnavailableError, check_location, fetch_source
from faqmatch.sources.access import NotAllowedError, is_public

PRIVATE = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 168.63.129.16 169.254.1.1 172.16.0.1 192.0.0.192
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1
    64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fe80::1%eth0 fec0::1 ff0e::1"""
PUBLIC = "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34"


def test_the_address_rule():
    addresses = [*PRIVATE.split(), *PUBLIC.split()]
    assert [address for address in addresses if is_public(ip_address(address))] == PUBLIC.split()


@pytest.mark.parametrize(
    ("allowed", "passes"),
    [
        ("wiki.corp", True),
        ("other.corp, WIKI.corp:8080", True),
        ("10.1.2.3", True),
        ("10.0.0.0/8", True),
        ("", False),
        ("corp", False),
        ("wiki.corp:80", False),
        ("10.2.0.0/16, /srv/help", False),
    ],
)
def test_the_operator_allows_hosts_ports_and_networks(monkeypatch, allowed, passes):
    monkeypatch.setenv("FAQMATCH_SOURCE_ALLOW", allowed)
    try:
        Access.from_environment().check_address("wiki.corp", 8080, ip_address("10.1.2.3"))
    except NotAllowedError:
        assert not passes
    else:
        assert passes


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_a_private_address_gets_no_request_however_it_is_written(site, host):
    with pytest.raises(NotAllowedError):
        fetch_source(f"http://{host}:{site.server_port}/", Access(), Limits())
    assert site.requests == []


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
def test_a_redirect_cannot_lead_to_a_private_address(site, start_site, path):
    private = start_site()
    site.answers[path] = 302, {"Location": private.url}, ""
    with pytest.raises(NotAllowedError):
        site.fetch("/page")
    assert private.requests == []


def test_a_sitemap_cannot_lead_to_a_private_address(site, start_site):
    private = start_site()
    site.publish("a")
    site.answers["/sitemap.xml"] = site.sitemap(["/a", private.url, f"http://localhost:{private.server_port}/"])
    listing = site.fetch()
    assert (len(listing.documents), len(listing.failures), private.requests) == (1, 2, [])


def test_the_address_that_was_checked_is_the_one_that_is_used(site, monkeypatch):
    resolve, answers = socket.getaddrinfo, iter(["127.0.0.1", "127.0.0.2"])

    def changing(host, *others, **options):
        return resolve(next(answers) if host == "help.test" else host, *others, **options)

    monkeypatch.setattr(socket, "getaddrinfo", changing)
    site.answers["/robots.txt"] = 404, {"Connection": "close"}, ""
    with pytest.raises(NotAllowedError):
        fetch_source(f"http://help.test:{site.server_port}/", Access().allowing(site.url), Limits())
    assert site.paths == ["/robots.txt"]


@pytest.mark.parametrize(
    "location", ["file:///srv/help", "ftp://a.test/", "http://", "https://ann:secret@a.test/", "help"]
)
def test_a_location_that_is_no_web_address_or_holds_a_password_is_refused(location):
    with pytest.raises(InvalidInputError) as caught:
        check_location(location, Access())
    assert "secret" not in str(caught.value)


def test_credentials_go_only_to_their_own_host_and_are_never_shown(site, start_site, monkeypatch):
    other = start_site()
    site.answers["/page"] = 302, {"Location": f"{other.url}/a"}, ""
    other.publish("a")
    monkeypatch.setenv("FAQMATCH_SOURCE_ALLOW", "127.0.0.1")
    monkeypatch.setenv("FAQMATCH_SOURCE_CREDENTIALS", f"{site.host}=Basic c2VjcmV0==")
    listing = site.fetch("/page", access=(access := Access.from_environment()))
    assert {headers["Authorization"] for _, headers in site.requests} == {"Basic c2VjcmV0=="}
    assert {headers["Authorization"] for _, headers in other.requests} == {None}
    assert "c2VjcmV0" not in repr((access, listing))


def test_credentials_for_a_public_host_need_tls_and_its_own_port():
    access = Access(credentials={"help.test": "Bearer x"})
    addresses = ["https://help.test/a", "http://help.test/", "https://help.test:8443/", "https://a.help.test/"]
    assert [access.authorization(httpx.URL(address)) for address in addresses] == ["Bearer x", None, None, None]


def test_an_address_that_a_command_names_gets_no_credentials_without_tls(monkeypatch):
    monkeypatch.setenv("FAQMATCH_SOURCE_CREDENTIALS", "help.test=Bearer x")
    access = Access.from_environment().allowing("http://help.test/hc")
    assert [access.authorization(httpx.URL(f"{one}://help.test/hc")) for one in ("http", "https")] == [None, "Bearer x"]


def test_malformed_credentials_are_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("FAQMATCH_SOURCE_CREDENTIALS", "help.test=secret")
    with pytest.raises(InvalidInputError) as caught:
        Access.from_environment()
    assert "secret" not in str(caught.value)


def test_a_certificate_must_be_trusted_and_name_the_host(start_site, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    (path := tmp_path / "site.pem").write_bytes(
        certificate.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
    (site := start_site(tls)).publish("a")

    def fetch(host):
        return fetch_source(f"https://{host}:{site.server_port}/a", Access(("127.0.0.1", "::1")), Limits())

    with pytest.raises(SourceUnavailableError, match="certificate"):
        fetch("localhost")
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    assert fetch("localhost").kind == "page"
    with pytest.raises(SourceUnavailableError, match="certificate"):
        fetch("127.0.0.1")
