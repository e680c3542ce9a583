import type { TargetedMouseEvent } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp, number } from "../ui/format";
import { Empty } from "../ui/states";
import { Statistics } from "../ui/tables";
import { coordinates, statistics, type Tensor } from "./tensors";

const MOST_CELLS = 512;
const [COLD, NEUTRAL, HOT] = [
  [42, 98, 201],
  [244, 242, 238],
  [205, 68, 36],
] as const;
const NOT_FINITE = [0, 200, 83];

/** Past the integers that a number holds, digits written out in full would look exact. */
const rounded = (value: number) =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential(5) : String(Number(value.toPrecision(6)));
const figure = (value: number | bigint) =>
  typeof value === "bigint" || Number.isSafeInteger(value) ? String(value) : rounded(value);

export function TensorView({ tensors }: { tensors: Tensor[] }) {
  const [place, setPlace] = useState(0);
  const tensor = tensors[place];
  const facts = useMemo(() => tensor && statistics(tensor), [tensor]);
  if (!tensor || !facts) return <Empty title="This file holds no tensor" />;
  const { finite, least, most, mean, deviation, zeros, nans, infinities } = facts;
  const shown = {
    Shape: tensor.shape.join(" × ") || "scalar",
    Type: tensor.dtype,
    ...(finite && { Min: figure(least), Max: figure(most), Mean: figure(mean), Std: figure(deviation) }),
    Zeros: number(zeros),
    NaN: number(nans),
    Inf: number(infinities),
  };
  return (
    <div class="page tensor">
      {tensor.name && (
        <select aria-label="Tensor" value={place} onChange={(event) => setPlace(Number(event.currentTarget.value))}>
          {tensors.map(({ name }, index) => (
            <option key={name} value={index}>
              {name}
            </option>
          ))}
        </select>
      )}
      <Statistics of={shown} />
      {tensor.size > 0 && <HeatMap key={place} tensor={tensor} range={finite ? [least, most] : [0, 0]} />}
    </div>
  );
}

/** The last axis runs across, and the others down; a vector wraps. A cell shows its element of largest magnitude. */
function pool({ shape, size, at }: Tensor) {
  const last = shape.findLast((extent) => extent > 1) ?? 1;
  const columns = last < size ? last : Math.min(size, 2 ** Math.ceil(Math.log2(size) / 2 + 0.5));
  const rows = Math.ceil(size / columns);
  const [width, height] = [Math.min(columns, MOST_CELLS), Math.min(rows, MOST_CELLS)];
  const positions = new Int32Array(width * height).fill(-1);
  const magnitudes = new Float64Array(width * height).fill(-1);
  for (let position = 0; position < size; position++) {
    const row = Math.floor(position / columns);
    const cell = Math.floor((row * height) / rows) * width + Math.floor(((position % columns) * width) / columns);
    const value = Number(at(position));
    const magnitude = Number.isNaN(value) ? Number.POSITIVE_INFINITY : Math.abs(value);
    if (magnitude > (magnitudes[cell] as number)) {
      magnitudes[cell] = magnitude;
      positions[cell] = position;
    }
  }
  return { width, height, positions, columns, pooled: width < columns || height < rows };
}

function HeatMap({ tensor, range }: { tensor: Tensor; range: [number | bigint, number | bigint] }) {
  const [least, most] = [Number(range[0]), Number(range[1])];
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState(0);
  const { width, height, positions, columns, pooled } = useMemo(() => pool(tensor), [tensor]);
  // With both signs, zero is white. With one, the whole ramp goes to the range that there is.
  const colour = (value: number) => {
    if (!Number.isFinite(value)) return NOT_FINITE;
    const nearest = clamp(0, least, most);
    const strength = Math.abs(value - nearest) / (Math.max(most - nearest, nearest - least) || 1);
    return NEUTRAL.map((base, channel) => base + (((value < 0 ? COLD : HOT)[channel] ?? 0) - base) * strength);
  };
  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    positions.forEach((position, cell) => {
      if (position >= 0) image.data.set([...colour(Number(tensor.at(position))), 255], 4 * cell);
    });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [positions]);
  const point = ({ currentTarget, offsetX, offsetY }: TargetedMouseEvent<HTMLCanvasElement>) => {
    const [x, y] = [(offsetX / currentTarget.clientWidth) * width, (offsetY / currentTarget.clientHeight) * height];
    const position = positions[Math.floor(y) * width + Math.floor(x)] ?? -1;
    if (position >= 0) setPointed(position);
  };
  const stops = Array.from({ length: 17 }, (_, step) => `rgb(${colour(least + ((most - least) * step) / 16)})`);
  return (
    <>
      <div class="inline mono">
        <output>
          [{coordinates(tensor.shape, pointed).join(", ")}] = {figure(tensor.at(pointed))}
        </output>
        <span class="inline">
          {figure(range[0])} <span class="ramp" style={{ background: `linear-gradient(to right, ${stops})` }} />{" "}
          {figure(range[1])}
        </span>
      </div>
      <canvas
        ref={canvas}
        aria-label="Heat map"
        width={width}
        height={height}
        style={{ aspectRatio: String(clamp(width / height, 1, 16)) }}
        onMouseMove={point}
      />
      <p class="muted">
        Rows of {number(columns)}.{pooled && " A cell shows the largest magnitude among its elements."} NaN and Inf are
        green.
      </p>
    </>
  );
}
