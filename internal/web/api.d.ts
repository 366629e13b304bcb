// The JSON of the API, for checking the page's scripts. docs/page.md explains the fields.

type Point = [number, number];
type Right = "alerts" | "view" | "administer";

interface Status { camera: string; state: string; cause?: string; since: string }
interface State { right: Right; cameras: Status[]; model: string; labels: string[]; trouble: string }

interface Detection {
  id: string; camera: string; label: string; score: number; start: string; end: string | null;
  box: [number, number, number, number]; zones: string[]; test?: boolean;
}

interface Drawing { masks: Point[][] | null; zones: Record<string, Point[]> | null; require: boolean }
interface Sample { offset: number; scores: number[] | null }
interface View {
  picture: string | null; events: Detection[] | null; drawing: Drawing;
  strokes: [number, number, number, number, number][] | null; labels: string[] | null; samples: Sample[] | null;
}

interface Clip { camera: string; start: string; end: string; from: number; to: number }
interface Row { id: string; event: Detection | null; marked: string; snapshot: boolean; clip: Clip | null }
interface List { total: number; rows: Row[]; more: boolean }
interface Timeline { from: string; to: string; counts: number[] }

interface Tally { label: string; clips: number; old: number; new: number }
interface Job {
  state: "idle" | "running" | "failed" | "ready"; error?: string; model?: string;
  phase: string; step: number; steps: number; held_out: Tally[] | null; taught: Tally[] | null;
}
interface Training { job: Job; model: string; base: string }

/** What a screen is given: its part of the address, the site's state, and a signal that ends as it is left. */
interface Visit { params: URLSearchParams; state: () => State; signal: AbortSignal }
