// What runtime/runners/jest.cjs takes from Node, for lint-scripts.
declare module "fs";
declare module "module";
declare module "path";
declare const process: { pid: number; env: Record<string, string | undefined>; hrtime: { bigint(): bigint } };
