import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.io import loadmat

from pipeline.errors import InputError
from pipeline.methods.handcrafted import colour_names
from pipeline.methods.handcrafted.colour_names import PROTOTYPES, colour_name_table, table_rows


class Source(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.content)


@pytest.fixture
def source(made_up_table, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Source) as server:
        server.requests, server.status, server.content = 0, 200, made_up_table.read_bytes()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(colour_names, "SOURCE", f"http://127.0.0.1:{server.server_port}/w2c")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_table_is_fetched_once(source, made_up_table, tmp_path):
    for _ in range(2):
        np.testing.assert_array_equal(colour_name_table(), loadmat(made_up_table)["w2c"])
    assert source.requests == 1
    assert [file.name for file in (tmp_path / "cache").iterdir()] == ["w2c.mat"]


def test_a_damaged_cache_is_fetched_again(source, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/w2c.mat").write_bytes(source.content[:100])
    assert colour_name_table().shape == (32768, 11)
    assert source.requests == 1


@pytest.mark.parametrize(("status", "cause"), [(200, "checksum differs"), (404, "404")])
def test_a_wrong_answer_is_named_and_not_kept(source, tmp_path, status, cause):
    source.status, source.content = status, b"<html>"
    with pytest.raises(InputError, match=cause):
        colour_name_table()
    assert not (tmp_path / "cache/w2c.mat").exists()


def test_offline_the_message_says_what_to_do(source):
    source.shutdown()
    source.server_close()
    with pytest.raises(InputError, match="go online, or set SALIENCY_COLOUR_NAMES to a copy of"):
        colour_name_table()


def test_a_file_or_the_weights_folder_spares_the_download(source, made_up_table, monkeypatch):
    places = {"SALIENCY_COLOUR_NAMES": made_up_table, "SALIENCY_WEIGHTS_DIR": made_up_table.parent}
    for variable, place in places.items():
        monkeypatch.setenv(variable, str(place))
        assert colour_name_table().shape == (32768, 11)
        monkeypatch.delenv(variable)
    assert source.requests == 0


def test_a_missing_or_wrong_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SALIENCY_COLOUR_NAMES", str(tmp_path / "other.mat"))
    with pytest.raises(InputError, match=r"other\.mat, which is not a file"):
        colour_name_table()
    (tmp_path / "other.mat").write_text("something else")
    with pytest.raises(InputError, match=r"other\.mat is not the colour-name table"):
        colour_name_table()


def test_the_real_table_calls_primary_colours_by_their_names(real_data, monkeypatch):
    monkeypatch.setenv("SALIENCY_COLOUR_NAMES", str(real_data / "w2c.mat"))
    best = colour_name_table()[table_rows(255 * np.eye(3, dtype=np.uint8))].argmax(axis=1)
    assert [list(PROTOTYPES)[column] for column in best] == ["red", "green", "blue"]
