import type { CondaPackages } from '../conda.ts';
import { flinkImage, flinkPackages } from './flink.ts';
import { condaSource, type Layer, type Recipe } from './image.ts';

// Enough to build a job. Python UDFs would also need Beam, pandas and Arrow.
const python: CondaPackages = {
  name: 'python',
  packages: ['python=3.11', 'py4j=0.10.9.7', 'cloudpickle=3.1.2', 'ruamel.yaml=0.19.1'],
};

const assemble = `
  mkdir -p opt/python/bin opt/flink/opt/python usr/local/bin
  cp -L "$PYTHON/bin/python" opt/python/bin
  cp -a "$PYTHON/lib" opt/python
  ln -s /opt/python/bin/python usr/local/bin/python
  ln -s /opt/python/bin/python usr/local/bin/python3

  site=$(echo "$PWD"/opt/python/lib/python3.??/site-packages)
  cp -r "$(dirname "$(find "$FLINK/lib" -path '*/site-packages/pyflink/conf')")" "$site"
  rm -rf "$site/pip" "$site/pyflink/examples" opt/python/lib/tcl* opt/python/lib/tk* opt/python/lib/*.a

  # Flink puts these archives on the path of a job's Python process.
  for module in pyflink py4j cloudpickle; do
    "$PYTHON/bin/python" -B -m zipfile -c "opt/flink/opt/python/$module.zip" "$site/$module"
  done
  chown -R 9999:9999 opt/flink
`;

/** The Flink image with a Python that can submit jobs, so long as they have no Python UDFs. */
export function pyflinkImage(version: string): Recipe {
  const flink = flinkImage(version);
  const pyflink: Layer = {
    name: `pyflink-${version}`,
    sources: { PYTHON: condaSource(python), FLINK: condaSource(flinkPackages(version)) },
    script: assemble,
  };
  return { ...flink, name: `pyflink:${version}`, layers: [...flink.layers, pyflink] };
}
