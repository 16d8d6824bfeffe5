import shared from "../../examples/node/eslint.config.js";

export default [
  ...shared,
  { ignores: ["**/eslint.config.mjs"] },
  {
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
];
