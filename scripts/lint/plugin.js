// oxlint loads its plugins with plain Node, which reads no TypeScript before version 22.
import { tsImport } from 'tsx/esm/api';

export default (await tsImport('./rules.ts', import.meta.url)).plugin;
