"""Tokens, TLS and databases. Milvus Lite has neither tokens nor TLS, so a gRPC gateway in front of it asks for both."""

import base64
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from leadline.core.errors import StoreError
from leadline.core.records import Collection
from leadline.core.settings import Settings
from leadline.index.opening import TOKEN_VARIABLE, open_store

pytestmark = pytest.mark.live
TOKEN = "keeper:a-long-password"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
    )
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    return folder


@pytest.fixture(params=["TLS", "mutual TLS"])
def gateway(request, milvus, milvus_url, keys):
    """The address of the gateway, with the options that it needs."""
    import grpc

    class Forwarder(grpc.GenericRpcHandler):
        def service(self, call):
            def forward(body, context):
                headers = dict(call.invocation_metadata)
                if base64.b64decode(headers.get("authorization", "")) != TOKEN.encode():
                    context.abort(grpc.StatusCode.UNAUTHENTICATED, "auth check failure")
                try:
                    return behind.unary_unary(call.method)(body, metadata=call.invocation_metadata)
                except grpc.RpcError as error:
                    context.abort(error.code(), error.details())

            return grpc.unary_unary_rpc_method_handler(forward)

    mutual = request.param == "mutual TLS"
    key, cert = (keys / "key").read_bytes(), (keys / "cert").read_bytes()
    with grpc.insecure_channel(f"127.0.0.1:{milvus.port}") as behind, ThreadPoolExecutor(2) as threads:
        server = grpc.server(threads, [Forwarder()])
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(key, cert)], cert, mutual))
        server.start()
        options = f"ca={keys / 'cert'}" + (f"&cert={keys / 'cert'}&key={keys / 'key'}" if mutual else "")
        yield f"milvus+tls://127.0.0.1:{port}/{milvus_url.rpartition('/')[2]}?{options}"
        server.stop(0).wait()


def names(url):
    with closing(open_store(Settings.load(store=url))) as store:
        return [collection.name for collection in store.collections()]


def test_the_token_and_the_database_reach_the_server_over_tls(gateway, milvus, milvus_url, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    with closing(open_store(Settings.load(store=gateway))) as store:
        store.save_collection(Collection(name="port", embedder="any"))
    assert names(gateway) == names(milvus_url) == ["port"]
    assert "port" not in names(milvus.url)


@pytest.mark.parametrize("gateway", ["TLS"], indirect=True)
def test_each_way_of_being_refused_names_its_cure(gateway, milvus, monkeypatch):
    with pytest.raises(StoreError, match=f"wants a token. Set {TOKEN_VARIABLE}"):
        names(gateway)
    monkeypatch.setenv(TOKEN_VARIABLE, "keeper:mistaken")
    with pytest.raises(StoreError, match="refused the token") as refusal:
        names(gateway)
    assert "mistaken" not in str(refusal.value)
    bare = gateway.partition("?")[0]
    with pytest.raises(StoreError, match="certificate is trusted"):
        names(f"{bare}?timeout=2")
    with pytest.raises(StoreError, match=r"wants milvus\+tls://"):
        names(f"{bare.replace('+tls', '')}?timeout=2")
    with pytest.raises(StoreError, match="has no database 'atlantis'"):
        names(f"{milvus.url}/atlantis")
