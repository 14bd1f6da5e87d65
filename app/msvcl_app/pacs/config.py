"""`pacs.json`: the nodes that this workstation talks to. Without it there is no network at all."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from msvcl_app.durable import Stored
from msvcl_core.errors import UserError
from msvcl_core.home import home
from msvcl_core.records import Record


def _ae_title(title: str) -> str:
    if not (1 <= len(title) <= 16 and title.isascii() and title.isprintable()) or "\\" in title:
        raise ValueError("An AE title has 1 to 16 plain ASCII characters, and no backslash")
    return title


def _host(host: str) -> str:
    labels = host.removesuffix(".").split(".")
    if not all(0 < len(label) < 64 and all(c.isalnum() or c in "-_:" for c in label) for label in labels):
        raise ValueError("Give a host name or an IP address")
    return host


Stripped = Annotated[str, StringConstraints(strip_whitespace=True)]
AeTitle = Annotated[Stripped, AfterValidator(_ae_title)]
Host = Annotated[Stripped, AfterValidator(_host)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Retrieval(StrEnum):
    GET = "get"
    MOVE = "move"  # the node calls back, so it needs `listen` and `may_send`


class Node(Record):
    name: Annotated[Stripped, Field(min_length=1)]
    ae_title: AeTitle
    host: Host
    port: Port = 104
    tls: bool = False
    retrieval: Retrieval = Retrieval.GET
    may_send: bool = False  # images are accepted from its AE title at its host
    gets_results: bool = False  # `msvcl serve` sends it the model's results, unreviewed


class Listen(Record):
    host: Host = "127.0.0.1"
    port: Port = 11112
    tls: bool = False


class Certificates(Record):
    """PEM files."""

    own: Path | None = None
    key: Path | None = None  # if it is not in `own`
    authority: Path | None = None  # who signed the nodes' certificates; by default, the system's authorities


class Network(Stored):
    ae_title: AeTitle = "MSVCL"
    listen: Listen | None = None
    nodes: tuple[Node, ...] = ()
    certificates: Certificates = Certificates()
    quiet_seconds: Annotated[float, Field(ge=0, le=3600)] = 60  # before an exam that lacks a view is analysed

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({node.name for node in self.nodes}) < len(self.nodes):
            raise ValueError("Give each node its own name")
        if self.listen and self.listen.tls and not self.certificates.own:
            raise ValueError("Listening with TLS needs this workstation's certificate")
        for node in self.nodes:
            if node.retrieval is Retrieval.MOVE and not (self.listen and node.may_send):
                raise ValueError(f"To retrieve from {node.name} by C-MOVE, turn on receiving and let it send")
        return self

    def node(self, name: str) -> Node:
        for node in self.nodes:
            if node.name == name:
                return node
        raise UserError(f"No node is called {name} any more. Add it under PACS > Set up.")


def config_file() -> Path:
    return home() / "pacs.json"


def load_network() -> Network:
    return Network.load(config_file())
