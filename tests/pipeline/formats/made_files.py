"""Writes each format as its own documentation describes it, with none of the product's code."""

import io
import tempfile
from pathlib import Path

import h5py
import numpy as np
import OpenEXR
import scipy.io
import tifffile
from pypcd4 import Encoding, PointCloud

MATLAB_7_3 = b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(124) + b"\x00\x02IM"


def by(write, *arguments, **options):
    written = io.BytesIO()
    write(written, *arguments, **options)
    return written.getvalue()


def hdf5(userblock_size=0, **arrays):
    written = io.BytesIO()
    with h5py.File(written, "w", userblock_size=userblock_size) as file:
        for name, array in arrays.items():
            if isinstance(array, list):  # MATLAB's cell array of text
                cells = [
                    file.create_dataset(f"#refs#/{name}{n}", data=np.uint16([[*map(ord, text)]]).T)
                    for n, text in enumerate(array)
                ]
                file.create_dataset(name, data=[[c.ref for c in cells]], dtype=h5py.ref_dtype)
            else:
                file.create_dataset(name, data=array, compression="gzip")
    return written.getvalue()


def matlab_7_3(**arrays):
    """The arrays are given in MATLAB's shapes, which the file reverses."""
    stored = {name: a if isinstance(a, list) else a.T for name, a in arrays.items()}
    return MATLAB_7_3 + hdf5(512, **stored)[len(MATLAB_7_3) :]


def matlab(**arrays):
    return by(scipy.io.savemat, arrays, do_compression=True)


def exr(**channels):
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    pixels = {name: np.ascontiguousarray(array) for name, array in channels.items()}
    with tempfile.TemporaryDirectory() as folder:
        OpenEXR.File(header, pixels).write(f"{folder}/depth.exr")
        return Path(folder, "depth.exr").read_bytes()


FLOAT_FORMATS = {
    "npy": lambda depth: by(np.save, depth),
    "npy, big-endian in column order": lambda depth: by(np.save, np.asfortranarray(depth, ">f8")),
    "npy with a batch axis": lambda depth: by(np.save, depth[None, None]),
    "npz": lambda depth: by(np.savez_compressed, K=np.eye(3), depth=depth, confidence=0 * depth),
    "exr": lambda depth: exr(Z=depth),
    "exr of a render": lambda depth: exr(**{"R": 0 * depth, "ViewLayer.Depth.Z": depth}),
    "exr in three channels": lambda depth: exr(R=depth, G=depth, B=depth),
    "tiff": lambda depth: by(tifffile.imwrite, depth),
    "tiff of doubles": lambda depth: by(tifffile.imwrite, depth.astype(float), compression="zlib"),
    "mat": lambda depth: matlab(K=np.eye(3), D=depth, note="kitchen"),
    "mat 7.3": lambda depth: matlab_7_3(D=depth),
    "hdf5": lambda depth: hdf5(**{"frame/depth": depth, "rgb": np.zeros((3, *depth.shape))}),
    "pfm": lambda d: f"Pf\n{d.shape[1]} {d.shape[0]}\n-1.0\n".encode() + d[::-1].tobytes(),
}


def points_of(depth, fx, fy, cx, cy):
    rows, columns = np.indices(depth.shape)
    points = np.dstack([(columns - cx) * depth / fx, (rows - cy) * depth / fy, depth])
    return points.reshape(-1, 3).astype("<f4")


def pcd(points, rgb, kind="binary"):
    height, width = rgb.shape[:2]
    packed = (rgb.reshape(-1, 3) @ [1 << 16, 1 << 8, 1]).astype("<u4")
    header = (
        "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\n"
        f"TYPE F F F {'U' if kind == 'ascii' else 'F'}\nCOUNT 1 1 1 1\nWIDTH {width}\n"
        f"HEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\nDATA {kind}\n"
    )
    if kind == "ascii":
        lines = (
            f"{x:.8g} {y:.8g} {z:.8g} {c}\n" for (x, y, z), c in zip(points, packed, strict=True)
        )
        return (header + "".join(lines)).encode()
    if kind == "binary":
        return header.encode() + np.column_stack([points.view("<u4"), packed]).tobytes()
    cloud = PointCloud.from_fileobj(io.BytesIO(pcd(points, rgb)))
    return by(cloud.save, Encoding.BINARY_COMPRESSED)


def ply(points, rgb=None, kind="binary_little_endian"):
    """With the element that the Point Cloud Library puts after the points."""
    colours = [] if rgb is None else ["red", "green", "blue"]
    header = (
        f"ply\nformat {kind} 1.0\ncomment PCL generated\nelement vertex {len(points)}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "".join(f"property uchar {colour}\n" for colour in colours)
        + "element face 0\nelement camera 1\nproperty float focal\nend_header\n"
    )
    rows = np.rec.fromarrays([*points.T, *(rgb.reshape(-1, 3).T if colours else [])])
    if kind == "ascii":
        lines = "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist())
        return f"{header}{lines}0\n".encode()
    return header.encode() + rows.tobytes() + bytes(4)


CLOUD_FORMATS = {
    "ascii.pcd": lambda points, rgb: pcd(points, rgb, "ascii"),
    "spaced.pcd": lambda points, rgb: pcd(points, rgb, "ascii").replace(b"\n", b" \n"),
    "binary.pcd": pcd,
    "compressed.pcd": lambda points, rgb: pcd(points, rgb, "binary_compressed"),
    "ascii.ply": lambda points, rgb: ply(points, rgb, "ascii"),
    "binary.ply": ply,
}
