// What the hooks in runtime/runners take from Node, for lint-scripts.
declare module "fs";
declare module "module";
declare module "path";
declare const process: { pid: number; env: Record<string, string | undefined>; hrtime: { bigint(): bigint } };
