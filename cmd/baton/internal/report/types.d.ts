// The libraries that the page loads as plain scripts, and as much of the API's answers as it reads.

declare const d3: typeof import("d3");
declare const uPlot: typeof import("uplot");
declare const Idiomorph: typeof import("idiomorph").Idiomorph;

type Point = [number, number];

interface State {
  state: "waiting" | "running" | "stopped";
  live: boolean;
  settings: number;
  latest_series?: number;
  changes: "open" | "token" | "closed";
}

/** A series of 0 stands for a whole run of files. */
interface Ref {
  series_id: number;
  frame: number;
}

interface Recent {
  frames: Ref[];
  hits: Ref[];
  follow_frame?: Ref;
  follow_hit?: Ref;
}

interface Profile {
  unit: string;
  min: number;
  max: number;
  log?: boolean;
  mean: (number | null)[];
  error?: (number | null)[];
  cake?: object;
}

interface Frame extends Ref {
  status: string;
  cause?: string;
  summed?: number;
  settings: number;
  width: number;
  height: number;
  hit: boolean;
  spots: { x: number; y: number; intensity: number }[];
  predictions: { x: number; y: number; hkl: number[]; lattice: number }[];
  rings: { resolution: number; paths: Point[][]; label: Point }[];
  regions: { name: string; sum: number; paths: Point[][] }[];
  beam?: Point;
  profile?: Profile;
}

interface Line {
  frame: number;
  profile?: Omit<Profile, "mean"> & { sum: number[]; count: number[]; mean?: Profile["mean"] };
}

interface Pixel {
  state: "valid" | "bad" | "saturated";
  value?: number;
  resolution?: number;
}

interface GridMap {
  columns: number;
  rows: number;
  step: number;
  scores: number[];
  frames: number[];
  lost: number[];
}

interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
  items?: Schema;
  anyOf?: Schema[];
  enum?: (string | null)[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  readOnly?: boolean;
}

interface Problem {
  detail?: string;
  errors?: { message?: string; location?: string }[];
}

/** A window of a frame, in its pixels, of which squares of bin by bin are wanted. */
interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
  bin: number;
}

interface Tile extends Area {
  columns: number;
  rows: number;
  /** A bad pixel is NaN, and a saturated one infinite. */
  values: Float64Array | Float32Array;
  float: boolean;
}

/** Where a frame lies on the canvas: its point p is at x + k p[0], y + k p[1]. */
interface Placing {
  k: number;
  x: number;
  y: number;
}

/** What the viewer has of the chosen frame. It has a tile only if it has a frame. */
interface Shown {
  ref: Ref;
  frame?: Frame;
  tile?: Tile;
  profile?: Profile;
  message?: string;
  retry?: boolean;
}

/** What the server's latest page says. */
interface Known {
  run: string;
  scope: number;
  searched: boolean;
  best: Ref | null;
  mean: string;
}
