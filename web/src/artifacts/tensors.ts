// Reads .npy and .safetensors files in place.

export interface Tensor {
  name: string;
  dtype: string;
  shape: number[];
  size: number;
  /** The element at a row-major position. Only 64-bit integers come as bigint. */
  at: (position: number) => number | bigint;
}

type Reader = (view: DataView, offset: number, little: boolean) => number | bigint;

function half(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? (1024 + fraction) * (1 << exponent) : 2 * fraction) * 2 ** -25;
}

const word = new DataView(new ArrayBuffer(4));
function brainFloat(bits: number): number {
  word.setUint16(0, bits);
  return word.getFloat32(0);
}

/** Its name, NumPy's code, that of safetensors, and how to read it. ml_dtypes saves bfloat16 as two raw bytes. */
const TYPES: [string, string, string, Reader][] = [
  ["bool", "b1", "BOOL", (view, at) => view.getUint8(at)],
  ["int8", "i1", "I8", (view, at) => view.getInt8(at)],
  ["uint8", "u1", "U8", (view, at) => view.getUint8(at)],
  ["int16", "i2", "I16", (view, at, little) => view.getInt16(at, little)],
  ["uint16", "u2", "U16", (view, at, little) => view.getUint16(at, little)],
  ["int32", "i4", "I32", (view, at, little) => view.getInt32(at, little)],
  ["uint32", "u4", "U32", (view, at, little) => view.getUint32(at, little)],
  ["int64", "i8", "I64", (view, at, little) => view.getBigInt64(at, little)],
  ["uint64", "u8", "U64", (view, at, little) => view.getBigUint64(at, little)],
  ["float16", "f2", "F16", (view, at, little) => half(view.getUint16(at, little))],
  ["bfloat16", "V2", "BF16", (view, at, little) => brainFloat(view.getUint16(at, little))],
  ["float32", "f4", "F32", (view, at, little) => view.getFloat32(at, little)],
  ["float64", "f8", "F64", (view, at, little) => view.getFloat64(at, little)],
];

function tensor(name: string, code: string, shape: number[], data: ArrayBuffer, start: number, little = true): Tensor {
  const type = TYPES.find((each) => each.includes(code));
  if (!type) throw new Error(`Its elements have the type ${code}, which is not a plain number.`);
  const [dtype, numpyCode, , read] = type;
  if (!shape.every((extent) => Number.isInteger(extent) && extent >= 0)) throw new RangeError();
  const [width, size] = [Number(numpyCode[1]), shape.reduce((a, b) => a * b, 1)];
  const view = new DataView(data, start, size * width);
  return { name, dtype, shape, size, at: (position) => read(view, position * width, little) };
}

export function coordinates(shape: number[], position: number): number[] {
  let rest = position;
  const reversed = shape.toReversed().map((extent) => {
    const coordinate = rest % extent;
    rest = Math.floor(rest / extent);
    return coordinate;
  });
  return reversed.reverse();
}

const textAt = (data: ArrayBuffer, start: number, size: number) =>
  new TextDecoder().decode(new Uint8Array(data, start, size));

export function readNpy(data: ArrayBuffer): Tensor {
  const view = new DataView(data);
  if (textAt(data, 1, 5) !== "NUMPY") throw new Error("It is not in NumPy's format.");
  const [start, size] = view.getUint8(6) === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)];
  const header = textAt(data, start, size);
  const [, order, code = "of a record"] = /'descr': *'([<>|=]?)(\w+)/.exec(header) ?? [];
  const shape = (/'shape': *\(([^)]*)/.exec(header)?.[1]?.match(/\d+/g) ?? []).map(Number);
  const stored = tensor("", code, shape, data, start + size, order !== ">");
  if (!/'fortran_order': *True/.test(header)) return stored;
  const columnMajor = (position: number) =>
    coordinates(shape, position).reduceRight((sum, coordinate, axis) => sum * (shape[axis] ?? 1) + coordinate, 0);
  return { ...stored, at: (position) => stored.at(columnMajor(position)) };
}

export function readSafetensors(data: ArrayBuffer): Tensor[] {
  const size = Number(new DataView(data).getBigUint64(0, true));
  const { __metadata__, ...entries } = JSON.parse(textAt(data, 8, size));
  return Object.entries<{ dtype: string; shape: number[]; data_offsets: [number, number] }>(entries).map(
    ([name, { dtype, shape, data_offsets }]) => tensor(name, dtype, shape, data, 8 + size + data_offsets[0]),
  );
}

/** Of the finite elements, by Welford's method; the others are counted. */
export function statistics({ size, at }: Tensor) {
  let least: number | bigint = Number.POSITIVE_INFINITY;
  let most: number | bigint = Number.NEGATIVE_INFINITY;
  let [finite, mean, squares, nans, zeros] = [0, 0, 0, 0, 0];
  for (let position = 0; position < size; position++) {
    const exact = at(position);
    const value = Number(exact);
    if (Number.isNaN(value)) nans++;
    if (!Number.isFinite(value)) continue;
    if (value === 0) zeros++;
    if (exact < least) least = exact;
    if (exact > most) most = exact;
    const step = value - mean;
    mean += step / ++finite;
    squares += step * (value - mean);
  }
  return {
    finite,
    least,
    most,
    mean,
    deviation: Math.sqrt(squares / finite),
    nans,
    infinities: size - finite - nans,
    zeros,
  };
}
