// The vendored libraries, which pages load as plain scripts.
declare const Konva: typeof import("konva").default;
declare const vegaEmbed: typeof import("vega-embed").default;
