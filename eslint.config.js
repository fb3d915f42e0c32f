import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", ".demo/", ".cache/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["ui/"], languageOptions: { globals: globals.node } },
  { files: ["ui/**"], languageOptions: { globals: globals.browser } },
];
