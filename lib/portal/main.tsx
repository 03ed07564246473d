/*! Includes Preact, copyright Jason Miller, under the MIT licence. */
import { render } from 'preact';
import { dropSecondClicks } from './api/second-click';
import { applyBrand } from './brand/brand';
import { Portal } from './portal';
import { fitFrame } from './ui/embedding';

applyBrand();
fitFrame();
dropSecondClicks();
render(<Portal />, document.getElementById('portal') as HTMLElement);
