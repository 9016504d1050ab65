"""Certificates are verified."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from tests.crawlers.sites import Site


def self_signed(path, host):
    """Write a key and its certificate, and return a server's context for them."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([host]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(private + certificate.public_bytes(Encoding.PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_a_site_is_crawled_only_once_its_certificate_is_trusted(tmp_path, workspace, recipes, monkeypatch):
    with Site(self_signed(tmp_path / "site.pem", x509.IPAddress(ip_address("127.0.0.1")))) as site:
        site.add_recipes([0])
        with pytest.raises(CrawlError, match="certificate"):
            crawl(workspace, site.url)
        assert not site.requests

        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
        crawl(workspace, site.url)
    assert recipes()["/recipes/0"].photo


def test_another_hosts_certificate_is_refused(tmp_path, workspace, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
    with Site(self_signed(tmp_path / "site.pem", x509.DNSName("other.test"))) as site:
        with pytest.raises(CrawlError, match="certificate"):
            crawl(workspace, site.url)
        assert not site.requests
