"""Writers of small files in the instrument formats."""

import io
import struct

import numpy as np

_ENVI_DATA_TYPES = {"int16": 2, "float32": 4, "float64": 5, "uint16": 12}
_ENVI_AXIS_ORDERS = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
OPUS_ABSORBANCE = 4
OPUS_REFLECTANCE = 12
OPUS_SINGLE_CHANNEL = 1


def make_two_column_text(wavelengths, values, delimiter=",", header=""):
    pairs = zip(wavelengths, values, strict=True)
    return header + "".join(f"{wavelength}{delimiter}{value}\n" for wavelength, value in pairs)


def make_asd(target, reference, first_wavelength=350.0):
    header = bytearray(484)
    header[:3] = b"as7"
    struct.pack_into("<ffB", header, 191, first_wavelength, 1.0, 2)
    struct.pack_into("<H", header, 204, len(target))
    description = b"panel"
    has_reference = reference is not None
    reference_header = struct.pack("<h16xH", -has_reference, len(description)) + description
    spectra = np.array([target, reference if has_reference else target], "<f8")
    return bytes(header) + spectra[0].tobytes() + reference_header + spectra[1].tobytes()


def make_opus(wavenumbers, values, block_code=OPUS_ABSORBANCE):
    values = np.asarray(values, "<f4")
    integers = {"DPF": 1, "NPT": len(values)}
    floats = {
        "FXV": wavenumbers[0],
        "LXV": wavenumbers[-1],
        "CSF": 1,
        "MXY": values.max(),
        "MNY": values.min(),
    }
    status = b"".join(struct.pack("<4shhi", k.encode(), 0, 2, v) for k, v in integers.items())
    status += b"".join(struct.pack("<4shhd", k.encode(), 1, 4, v) for k, v in floats.items())
    status += struct.pack("<4shh4s", b"DXU", 3, 2, b"WN") + b"END\0\0\0\0\0"
    # The bit fields of a block's type: amplitude, sample or ratio, status flag, and quantity.
    origin = 1 if block_code == OPUS_SINGLE_CHANNEL else 3
    data_type = 3 | origin << 2 | block_code << 10
    header_size = 24
    directory_size = 4 * 12
    status_start = header_size + directory_size
    entries = [
        (13 << 10, directory_size // 4, header_size),
        (data_type | 1 << 4, len(status) // 4, status_start),
        (data_type, len(values), status_start + len(status)),
        (0, 0, 0),
    ]
    header = b"\n\n\xfe\xfe" + struct.pack("<diii", 920622.0, header_size, 4, 3)
    directory = b"".join(struct.pack("<3i", *entry) for entry in entries)
    return header + directory + status + values.tobytes()


def make_jcamp(wavenumbers, values, unit="ABSORBANCE", title="sample"):
    records = {
        "TITLE": title,
        "JCAMP-DX": 4.24,
        "YUNITS": unit,
        "FIRSTX": wavenumbers[0],
        "LASTX": wavenumbers[-1],
        "NPOINTS": len(values),
        "XYDATA": "(X++(Y..Y))",
    }
    header = "".join(f"##{name}={value}\n" for name, value in records.items())
    return make_two_column_text(wavenumbers, values, " ", header) + "##END=\n"


def make_foss(ids, X):
    """Write spectra whose wavelengths are 400, 402, ..."""
    from wai.spectralio import api, nir

    wavelengths = [400.0 + 2 * index for index in range(X.shape[1])]
    writer = nir.Writer(["--segment-widths", str(X.shape[1])])
    spectra = [
        api.Spectrum(sample_id, wavelengths, values, {})
        for sample_id, values in zip(ids, X.tolist(), strict=True)
    ]
    stream = io.BytesIO()
    writer._write(spectra, stream, True)
    return stream.getvalue()


def write_envi(data_path, cube, interleave="bsq", **fields):
    """Write a cube of shape (lines, samples, bands), and return the path of its header."""
    cube.transpose(_ENVI_AXIS_ORDERS[interleave]).tofile(data_path)
    fields = {
        "lines": cube.shape[0],
        "samples": cube.shape[1],
        "bands": cube.shape[2],
        "data_type": _ENVI_DATA_TYPES[cube.dtype.name],
        "interleave": interleave,
        "byte_order": int(cube.dtype.byteorder == ">"),
    } | fields
    lines = ["ENVI"]
    for name, value in fields.items():
        text = "{" + ", ".join(map(str, value)) + "}" if isinstance(value, list) else value
        lines.append(f"{name.replace('_', ' ')} = {text}")
    header_path = data_path.with_suffix(".hdr")
    header_path.write_text("\n".join(lines) + "\n")
    return header_path
